"""The decisions that users may replace: what comes first, and when to come back."""

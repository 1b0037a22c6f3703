"""What all HTML pages share: one base template and one stylesheet."""

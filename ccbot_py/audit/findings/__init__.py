"""Findings, their codes, and the verdict that they add up to."""

"""The wiring: what a user asks for, turned into runs of the stages."""

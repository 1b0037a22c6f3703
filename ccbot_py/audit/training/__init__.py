"""`check --training`: what the public rules of training sets would keep of each page."""

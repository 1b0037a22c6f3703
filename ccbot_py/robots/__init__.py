"""robots.txt (RFC 9309), read as the library behind CCBot, crawler-commons, reads it."""

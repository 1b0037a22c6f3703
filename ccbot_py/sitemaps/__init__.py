"""Sitemaps in every form that CCBot reads: XML, index, RSS, Atom, text, and gzip of any."""

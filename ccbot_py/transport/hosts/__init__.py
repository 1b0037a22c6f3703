"""Static hosts. Each reads its own files into a `StaticHost`, which is data for one engine."""

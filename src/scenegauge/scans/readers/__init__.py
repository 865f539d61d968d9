"""One reader for each source of scans. Each fills the interface in `scans.reader`."""

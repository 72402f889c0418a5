"""The parts of record_upstream.py: what to record, a module a framework, and the file format."""

"""Agents' logs: `session` keeps what was said, `work` follows the calls, and `draft` joins them."""

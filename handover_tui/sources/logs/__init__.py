"""A draft from an agent's log: `draft` builds it from what was said, and `work` follows the tool calls."""

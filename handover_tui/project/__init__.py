"""What is filed under `.handover` and in the state folder, and the work tree around it."""

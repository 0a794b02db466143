"""What agents share whose hooks are JavaScript, and not commands."""

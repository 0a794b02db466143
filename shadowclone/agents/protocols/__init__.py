"""What an agent's folder must offer, and the values that pass in and out of it."""

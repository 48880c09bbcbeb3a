"""What a DMatrix is made of: features that bin on demand, and what is known of each row."""

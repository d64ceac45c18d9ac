"""The methods of ranking. Each shortlists rows, gathers them, and scores those exactly."""

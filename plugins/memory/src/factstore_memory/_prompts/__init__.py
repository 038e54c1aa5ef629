"""Recall without being asked: a hook that adds sure memories to each prompt."""

"""Vocabulary packs: their manifests, their order, and installing them."""

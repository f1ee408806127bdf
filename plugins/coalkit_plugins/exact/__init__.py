"""Exact likelihoods."""

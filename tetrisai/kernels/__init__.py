"""Jitted code only: arrays in, numbers out, no checking of input."""

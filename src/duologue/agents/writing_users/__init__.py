"""Learned users that write their own words."""

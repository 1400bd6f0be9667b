"""Flaws that a viewer would notice in any video. docs/reference/defects.md defines each kind."""

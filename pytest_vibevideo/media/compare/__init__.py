"""Comparing a video with an approved one. docs/reference/video.md is the manual."""

"""Your own checks, judges, sandboxes and reports go here, as hooks. See docs/reference/hooks.md."""

# The globals that the linter may assume.
base: lua51
globals:
  vim:
    any: true

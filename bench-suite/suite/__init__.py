"""The commands of bench.py: each module has a `configure` that declares one."""

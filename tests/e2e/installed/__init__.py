"""The parts of test_install.py."""

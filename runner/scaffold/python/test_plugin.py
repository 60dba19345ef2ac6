import subprocess
import sys
import unittest
from pathlib import Path


class Conformance(unittest.TestCase):
    def test_keeps_the_contract(self):
        command = ["ccaflow", "plugin", "test", sys.executable, str(Path(__file__).with_name("plugin.py"))]
        self.assertEqual(subprocess.run(command).returncode, 0)

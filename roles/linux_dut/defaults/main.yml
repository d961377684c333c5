---
linux_dut_programs: []

---
report_run: ""
report_dest: ""
report_title: Data plane benchmark
report_fail_on_failures: true

---
report_run: ""
report_dest: ""
report_title: Data plane benchmark
report_pdf: false
report_tables: []
report_baseline: ""
report_across_goals: false
report_gate: ""
report_thresholds: []
report_history: ""
report_backfill: ""
report_trend_runs: 180
report_trend_days: 730
report_email: ""
report_webhook: ""
report_try_alerts: false
report_pushgateway: ""
report_url: ""
report_fail_on_failures: true

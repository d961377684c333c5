---
- name: Render the report, or only check its options # noqa: run-once[task]
  dataplane.bench.report:
    run: "{{ report_run }}"
    dest: "{{ report_dest }}"
    title: "{{ report_title }}"
    pdf: "{{ report_pdf }}"
    tables: "{{ report_tables }}"
    baseline: "{{ report_result.baseline | default(report_baseline) }}"
    across_goals: "{{ report_across_goals }}"
    gate: "{{ report_gate }}"
    thresholds: "{{ report_thresholds }}"
    history: "{{ report_history }}"
    backfill: "{{ report_backfill }}"
    trend_runs: "{{ report_trend_runs }}"
    trend_days: "{{ report_trend_days }}"
    email: "{{ report_email }}"
    webhook: "{{ report_webhook }}"
    try_alerts: "{{ report_try_alerts }}"
    pushgateway: "{{ report_pushgateway }}"
    url: "{{ report_url }}"
    options_only: "{{ _report_options_only | default(false) }}"
    expect_report: "{{ _report_options_only | default(false) }}"
  run_once: true
  register: report_result

time_units: generations
demes:
  - name: only
    epochs:
      - {start_size: 500, end_time: 300}
      - {start_size: 200, end_size: 2000}

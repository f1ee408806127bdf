# extend: engine.draws=9000
data: {sample_size: 60}
unique_event: {num_carriers: 20, rate: {prior: uniform, lower: 0, upper: 2}}
engine: {type: rejection, draws: 6000}

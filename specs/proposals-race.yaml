# The proposals of Tavaré's sections 9.5 and 9.6 beside coalkit's default mix, on the sample of
# ward.yaml. Each also has the same moves for θ. It takes two or three minutes.
data: {path: data/ward_table3.tsv, length: 360}
mutation:
  type: f84
  kappa: 100
  frequencies: {A: 0.3297, C: 0.3371, G: 0.1120, T: 0.2212}
engine:
  type: race
  sampler: {type: mcmc, chains: 2, target_ess: 200, max_warm_up: 2000, max_draws: 2000}
  entrants:
    - name: default
    - name: Kuhner
      proposals: [{type: kuhner, weight: 50}, &theta {type: parameter_walk, weight: 2}]
    - name: Yang and Rannala
      proposals: [{type: yang_rannala, weight: 25}, {type: wait_redraw, weight: 25}, *theta]
    - name: Wilson and Balding
      proposals: [{type: wilson_balding, weight: 50}, *theta]
    - name: Larget and Simon, global
      proposals: [{type: larget_simon_global, weight: 50}, *theta]
    - name: Larget and Simon, local
      proposals: [{type: larget_simon_local, weight: 50}, *theta]
    - name: new top
      proposals: [{type: top_redraw, weight: 10}, *theta]
    - name: new partner
      proposals: [{type: partner_swap, weight: 50}, *theta]
    - name: Algorithm 9.2
      proposals: [{type: markovtsova, weight: 50}, *theta]
    - name: Algorithm 9.2, normal steps
      proposals: [{type: markovtsova, waits: normal, weight: 50}, *theta]
seed: 1

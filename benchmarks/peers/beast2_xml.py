"""Write the input of BEAST 2. The operators are BEAUti's defaults, but for the tree scalers."""

import math

from benchmarks.peers.beast_run import Run, only
from benchmarks.peers.model import GROWTH_RATE_MAX, NUM_CATEGORIES, THETA_MAX, THETA_MIN

MEAN_SITE_MODEL = "peers.MeanGammaSiteModel"
PACKAGES = (
    "inference",
    "inference.distribution",
    "inference.operator",
    "inference.operator.kernel",
    "inference.util",
    "evolution.alignment",
    "evolution.branchratemodel",
    "evolution.likelihood",
    "evolution.operator",
    "evolution.operator.kernel",
    "evolution.sitemodel",
    "evolution.substitutionmodel",
    "evolution.tree",
    "evolution.tree.coalescent",
)


def beast2_xml(run: Run) -> str:
    """Return the XML of a chain that logs to trace.log."""
    rows = "\n".join(f'<sequence taxon="s{i}" value="{s}"/>' for i, s in enumerate(run.sequences))
    return f"""<beast version="2.7" namespace="{":".join(f"beast.base.{p}" for p in PACKAGES)}">
      <data id="data" dataType="nucleotide">{rows}</data>
      <run spec="MCMC" chainLength="{run.steps}">
        {_state(run)}
        <distribution spec="CompoundDistribution">
          {_priors(run)}{_coalescent(run)}{only(not run.prior_only, _likelihood(run))}
        </distribution>
        {_tree_scalers(run)}{_tree_operators(run)}{_parameter_operators(run)}
        {_logger(run)}
      </run>
    </beast>"""


def _state(run: Run) -> str:
    starts = {"rate": 1 / run.start_size} if run.model.growth else {}
    starts |= {name: math.exp(p.log_mean) for name, p in run.model.log_normal_priors.items()}
    parameters = "".join(
        f'<parameter id="{name}" name="stateNode" value="{start}"/>'
        for name, start in starts.items()
    )
    return f"""<state>
      <tree id="tree" name="stateNode"><taxonset spec="TaxonSet" alignment="@data"/></tree>
      <parameter id="size" name="stateNode" value="{run.start_size}"
                 lower="{THETA_MIN / 2}" upper="{THETA_MAX / 2}"/>
      {parameters}
    </state>
    <init spec="TreeParser" initial="@tree" taxa="@data" IsLabelledNewick="true"
          newick="{run.start_newick}"/>"""


def _priors(run: Run) -> str:
    constant = '<distribution spec="Prior" x="@size"><distr spec="OneOnX"/></distribution>'
    growth = f"""<distribution spec="Prior">
      <x spec="RPNcalculator" expression="size rate *">
        <parameter idref="size"/><parameter idref="rate"/>
      </x>
      <distr spec="beast.base.inference.distribution.Uniform" lower="0" upper="{GROWTH_RATE_MAX}"/>
    </distribution>"""
    log_normals = "".join(
        f"""<distribution spec="Prior" x="@{name}">
          <distr spec="LogNormalDistributionModel" M="{prior.log_mean}" S="{prior.log_sd}"/>
        </distribution>"""
        for name, prior in run.model.log_normal_priors.items()
    )
    return (growth if run.model.growth else constant) + log_normals


def _coalescent(run: Run) -> str:
    model = '"ExponentialGrowth" growthRate="@rate"' if run.model.growth else '"ConstantPopulation"'
    return f"""<distribution spec="Coalescent">
      <populationModel spec={model} popSize="@size"/>
      <treeIntervals spec="TreeIntervals" tree="@tree"/>
    </distribution>"""


def _likelihood(run: Run) -> str:
    site_model = MEAN_SITE_MODEL if run.model.gamma == "mean" else "SiteModel"
    gamma = f'gammaCategoryCount="{NUM_CATEGORIES}" shape="@gamma_shape"'
    return f"""<distribution id="likelihood" spec="TreeLikelihood" data="@data" tree="@tree"
                  useAmbiguities="{run.use_ambiguities}">
      <siteModel spec="{site_model}" {only(run.model.gamma, gamma)}>
        <substModel spec="HKY" kappa="{"@kappa" if run.model.kappa is None else run.model.kappa}">
          <frequencies spec="Frequencies" frequencies="{run.frequencies}"/>
        </substModel>
      </siteModel>
      <branchRateModel spec="StrictClockModel" clock.rate="1"/>
    </distribution>"""


def _tree_scalers(run: Run) -> str:
    up_down = f"""<operator spec="UpDownOperator" scaleFactor="0.75" weight="3">
      <up idref="tree"/><up idref="size"/>{only(run.model.growth, '<down idref="rate"/>')}
    </operator>"""
    if not run.epoch_operators:
        return (
            f'<operator spec="ScaleOperator" tree="@tree" scaleFactor="0.75" weight="3"/>{up_down}'
        )
    return f"""<operator spec="EpochFlexOperator" tree="@tree" scaleFactor="0.1" weight="2"/>
    <operator spec="EpochFlexOperator" tree="@tree" scaleFactor="0.1" weight="2"
              fromOldestTipOnly="false"/>
    <operator spec="TreeStretchOperator" tree="@tree" scaleFactor="0.01" weight="2"/>
    {only(run.prior_only, up_down)}"""


def _tree_operators(run: Run) -> str:
    return f"""
    <operator spec="BactrianScaleOperator" tree="@tree" rootOnly="true" scaleFactor="0.1"
              weight="3"/>
    <operator spec="BactrianNodeOperator" tree="@tree" weight="30"/>
    <operator spec="BactrianSubtreeSlide" tree="@tree" size="{run.start_size / 5}" weight="15"/>
    <operator spec="Exchange" tree="@tree" isNarrow="true" weight="15"/>
    <operator spec="Exchange" tree="@tree" isNarrow="false" weight="3"/>
    <operator spec="WilsonBalding" tree="@tree" weight="3"/>"""


def _parameter_operators(run: Run) -> str:
    walk = f"""<operator spec="BactrianRandomWalkOperator" parameter="@rate"
      scaleFactor="{1 / run.start_size}" weight="3"/>"""
    scale = '<operator spec="ScaleOperator" parameter="@rate" scaleFactor="0.75" weight="3"/>'
    return f"""{_scale("size", weight=3)}
    {only(run.model.growth, walk + only(run.prior_only, scale))}
    {"".join(_scale(name, weight=1) for name in run.model.log_normal_priors)}"""


def _scale(name: str, weight: int) -> str:
    return f"""<operator spec="BactrianScaleOperator" parameter="@{name}" scaleFactor="0.75"
      weight="{weight}"/>"""


def _logger(run: Run) -> str:
    return f"""<logger logEvery="{run.log_every}" fileName="trace.log">
      <log idref="size"/><log spec="TreeStatLogger" tree="@tree"/>
      {only(run.model.growth, '<log idref="rate"/>')}
      {"".join(f'<log idref="{name}"/>' for name in run.model.log_normal_priors)}
      {only(not run.prior_only, '<log idref="likelihood"/>')}
    </logger>"""

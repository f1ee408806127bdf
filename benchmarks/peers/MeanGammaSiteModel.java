package peers;

import beast.base.core.Description;
import beast.base.evolution.sitemodel.SiteModel;
import beast.base.evolution.tree.Node;
import org.apache.commons.math.MathException;
import org.apache.commons.math.special.Gamma;

/** BEAST 2 has only the medians of the slices; coalkit's default is their means. */
@Description("Equally likely gamma categories, each with the mean rate of its slice (Yang 1994).")
public class MeanGammaSiteModel extends SiteModel {

    @Override
    protected void calculateCategoryRates(final Node node) {
        final double shape = shapeParameter.getValue();
        double below = 0.0;
        for (int i = 0; i < categoryCount; i++) {
            final double upTo = partialMean((i + 1.0) / categoryCount, shape);
            categoryRates[i] = (upTo - below) * categoryCount;
            categoryProportions[i] = 1.0 / categoryCount;
            below = upTo;
        }
        ratesKnown = true;
    }

    /** The integral of rate times density, up to the quantile at this probability. */
    private double partialMean(final double probability, final double shape) {
        if (probability == 1.0) {
            return 1.0;
        }
        try {
            final double cut = GammaDistributionQuantile(probability, shape, 1.0);
            return Gamma.regularizedGammaP(shape + 1.0, cut);
        } catch (MathException error) {
            throw new ArithmeticException(error.getMessage());
        }
    }
}

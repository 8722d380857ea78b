package stats

// Looks is how often a growing number of pairs may be judged. Each look is a
// chance of a false alarm, so the budget is split among them.
const Looks = 10

// NextPairs is how many pairs to have at the next look. From five, ten looks reach 163.
func NextPairs(pairs int) int { return pairs + max(pairs/2, 2) }

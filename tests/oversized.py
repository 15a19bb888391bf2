"""Requests just past each limit. Run as a program, this tries them all under caps on memory and time."""

import json
import resource
import signal
from fractions import Fraction

MEMORY, SECONDS_EACH = 2 << 30, 10

# (request, the limit as its message and docs/limits.md both give it). What precedes the last "; " only prepares it.
REQUESTS = [
    ("OneMax(10**6 + 1)", 1_000_000),
    ("Concatenated(Trap(4), 10**12)", 1_000_000),
    ("Isolate(4 * 10**12)", 1_000_000),
    ("RoyalRoad(2501, 8)", 50_000_000),
    ("NK(33, 18)", 16_777_216),
    ("NK(10_001, 1, neighbours='random')", 10_000),
    ("OneMax(29).table()", 28),
    ("OneMax(21).table(exact=True)", 20),
    ("FitnessFunction(sum, 21).schema_average('*' * 21)", 20),
    ("Tournament(10_001)", 10_000),
    ("Digits(10_001)", 10_000),
    ("walsh_coefficients(OneMax(25))", 24),
    ("local_optima(OneMax(25))", 24),
    ("correlation_length(OneMax(5), lags=10_001)", 10_000),
    ("correlation_length(OneMax(5), lags=9, walks=10**7 + 1)", 100_000_000),
    ("adaptive_walks(OneMax(36), 5_000_001)", 500_000_000),
    ("plot(NK(11, 1), kind='graph')", 10),
    ("UnitationModel(ga(1001))", 1000),
    ("UnitationModel(ga(3001), Digits(20))", 3000),
    ("unitation.crossover_tensor(401, 0.5)", 400),
    ("unitation.crossover_tensor(61, half)", 60),
    ("unitation.crossover_tensor(26, s)", 25),
    ("unitation.mutation_matrix(1001, 0.5)", 1000),
    ("unitation.mutation_matrix(201, half)", 200),
    ("unitation.mutation_matrix(61, s)", 60),
    ("m = UnitationModel(ga(29)); m.lift(m.uniform())", 28),
    ("FullModel(ga(27, crossover=None))", 26),
    ("FullModel(ga(17, crossover=None), 'exact')", 16),
    ("FullModel(ga(25))", 24),
    ("FullModel(ga(10**6))", 24),
    ("FullModel(ga(13), Digits(20))", 12),
    ("m = FullModel(ga(14)); m.jacobian(m.uniform())", 13),
    ("mixing_matrix(ga(14))", 13),
    ("walsh_mixing_matrix(ga(10), 'exact')", 9),
    ("m = UnitationModel(ga(9)); iterate(m, m.uniform(), 50_000_000)", 4),
    ("m = UnitationModel(ga(9)); lyapunov_exponent(m, m.uniform(), 10**8)", 100_000_000),
    ("m = UnitationModel(ga(9)); hysteresis(m, steps=10_001)", 10_000),
    ("bistability_region(UnitationModel(ga(9)), ('mutation.rate', None), ('landscape.length', (2, 1003)))", 1001),
    ("m = UnitationModel(ga(502, crossover=None)); p = find_fixed_point(m, m.vertex(0)); full_spectrum(p)", 500),
    ("m = FullModel(ga(11, crossover=None)); p = find_fixed_point(m, m.vertex(0)); full_spectrum(p)", None),
    ("m = UnitationModel(ga(4), 'exact'); iterate(m, m.uniform(), 40)", 300_000),
    ("symbolic_map(UnitationModel(ga(300)))", 120),
    ("characteristic_polynomial(UnitationModel(ga(12)))", 10_000),
    ("m = UnitationModel(ga(128), 'exact'); m.jacobian(m.uniform())", 128),
    ("check_crossover(min, up_to=9)", 8),
    ("check_mutation(min, on='strings', up_to=5)", 4),
    ("check_commutes(ga(5))", 4),
    ("check_jacobian(min, min, size=33)", 32),
    ("gene_pool_equation(GA(OneMax(2001), crossover=GenePool()))", 2000),
    ("gene_pool_equation(GA(OneMax(61), Tournament(2), GenePool()))", 60),
    ("exact_fixed_points(UnitationModel(ga(5)))", 4),
    ("exact_fixed_points(UnitationModel(ga(4, crossover=GenePool())))", 3),
    ("exact_fixed_points(FullModel(ga(3, selection=Tournament(2))))", 2),
    ("exact_fixed_points(FullModel(ga(2, selection=Tournament(4))))", 1),
    ("m = FullModel(ga(10)); certify(m, m.uniform())", 512),
    ("m = FullModel(ga(12), Digits(20)); refine_fixed_point(m, m.uniform())", 2048),
    ("simulate(ga(3), 10**15 + 1, 1)", 10**15),
    ("simulate(ga(3), 1, 10**15 + 1)", 10**15),
    ("simulate(ga(64), 215_000_000, 1)", 8),
    ("simulate(ga(3), 1, 2**28)", 4),
    ("simulate(ga(64), 10**6, 100, record='populations')", 4),
    ("hill_climb(OneMax(9), 'next-ascent', 9, 10**7)", 4),
    ("cross_validate(ga(999), 9, 10**6)", 4),
    ("simulate(ga(29), 1, 0, record='counts')", 28),
    ("cross_validate(ga(17, crossover=OnePointCrossover()), 9, 9)", 65_536),
    ("MarkovChain(FullModel(ga(1)), 8000)", 8000),
    ("MarkovChain(FullModel(ga(12)), 10**30)", 8000),
    ("MarkovChain(FullModel(ga(1), 'exact'), 400)", 400),
    ("MarkovChain(FullModel(ga(1, mutation=s), 'exact'), 36)", 36),
    ("MarkovChain(FullModel(ga(1), 'exact'), 50).stationary_distribution()", 2500),
    ("MarkovChain(FullModel(ga(1, mutation=s), 'exact'), 9).stationary_distribution()", 80),
    ("expected_runtime(GA(NK(15, 2), mutation=0.1, replacement=Plus(1)))", 20_000),
    ("expected_runtime(GA(FlatRoyalRoad(8, 8), mutation=0.1, replacement=Comma(2)))", 64_000_000),
    ("expected_runtime(ga(400, replacement=Plus(1)), Digits(20))", 400),
    ("expected_runtime(ga(1001, replacement=Plus(1)))", 1000),
    ("expected_runtime(ga(9, replacement=Plus(100_001)))", 100_000),
    ("expected_runtime(GA(FlatRoyalRoad(2, 9), mutation=FlipCount(17), replacement=Plus(1)))", 16),
    ("expected_runtime(ga(110, replacement=Plus(1)), 'exact')", 12_000),
    ("expected_runtime(ga(14, mutation=s, replacement=Plus(1)), 'exact')", 200),
    ("sweep(simulate, ga(3), {'generations': range(10**6), 'runs': range(10**6)})", 200_000),
    ("read_fitness_table({'0' * 25: 1}, missing=0)", 24),
    ("read_unitation_table({0: 1}, missing=0, length=10**6 + 1)", 1_000_000),
]


def outcomes():
    import sympy

    import gadyn as gd
    import unitation

    def ga(length, **parts):
        return gd.GA(gd.Needle(length, 3), **{"mutation": 0.001, **parts})

    def out_of_time(*_):
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, out_of_time)
    names = {**vars(gd), "unitation": unitation, "ga": ga, "s": sympy.Symbol("s"), "half": Fraction(1, 2)}
    for request, _ in REQUESTS:
        *preparation, call = request.split("; ")
        exec("\n".join(preparation), names)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_EACH)
        try:
            eval(call, names)
            yield request, ("no error", "")
        except Exception as error:
            yield request, (type(error).__name__, str(error))
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    print(json.dumps(dict(outcomes())))

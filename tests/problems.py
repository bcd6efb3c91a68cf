"""Sound problems of every kind, for the tests that run over all of them. Words are split at spaces."""

TABLE = "g,x,y,n\na,1.5,0,2\na,2,1,1\nb,4,0,3\nb,7,1,1\na,3,1,2\nb,0.5,0,4\n"
GRID = "X\\Y,0,1\n1,0.1,0.3\n2,0.4,0.2\n"
PROBLEMS = {
    "bayes": [
        "--prior 0.01 --sens 0.99 --spec 0.95 --result +,-",
        "--prior 0.1 --likelihood 0.9 --evidence 0.3",
        "--prior 0.3 --lr 8",
        "--prior a=0.5,b=0.5 --likelihood 0.1,0.2",
        "--tp 7 --fp 2 --fn 1 --tn 15 --prior 0.02 --level 0.9",
        "--sens 0.9 --spec 0.85 --sweep prior=0.1,0.5",
        "--sens 0.9 --spec 0.8 --solve prior --target 0.5",
    ],
    "dist": [
        "binomial --n 10 --p 0.3 --le 3",
        "poisson --rate 3 --quantile 0.9",
        "geometric --p 0.2 --between 2,5",
        "negbinomial --r 3 --p 0.4 --gt 2 --approx normal",
        "hypergeometric --population 50 --successes 5 --draws 10 --at 1",
        "betabinomial --n 9 --alpha 2 --beta 3",
        "normal --mean 3 --sd 2 --within 1,2",
        "normal --between 1,1.000001",
        "weibull --shape 1 --scale pi --at 1",
        "categorical --probs a=0.3,b=0.7 --at a",
        "lognormal --meanlog 0 --sdlog 1 --upper-quantile 0.1",
        "gamma --shape 2 --rate 3",
        "beta --alpha 2 --beta 5 --quantile 0.3",
        "t --df 3 --ge 2",
        "f --df1 3 --df2 9 --at 1",
        "weibull --shape 2 --scale 3",
        "pareto --shape 2 --scale 1 --lt 4",
        "gumbel --loc 0 --scale 1 --le 1",
        "uniform --low 0 --high 3 --sample 3 --seed 1",
        "multinomial --n 3 --probs 0.5,0.5 --at 1,2",
        "dirichlet --alpha 2,3 --at 0.5,0.5",
        "mvnormal --mean 0,0 --cov 2,1;1,2 --at 1,0",
    ],
    "mle": [
        "gaussian -c x --by g --level 0.9",
        "bernoulli --successes 7 --trials 10 --compare p=0.5",
        "poisson --events 11 --exposure 2",
        "gamma --data 1,2,4 --fix rate=1",
        "weibull -c x --observed y",
        "cauchy --data 1,2,4,9",
        "negbinomial --counts 0=9,1=4,7=2",
        "categorical --counts a=5,b=3",
        "uniform --data 1,2,4",
        "gaussian --data 1,2,4 --verify",
        "mvnormal -c x,n",
        "best -c x --families gamma,normal",
        "linear --y x --x n --degree 2",
        "logistic --y y --x x --weights n",
    ],
    "map": [
        "bernoulli --successes 7 --trials 10 --prior beta(2,2) --ask P(p<0.5)",
        "bernoulli --successes A=3,B=5 --trials 10,10 --prior flat",
        "gaussian --data 1,2,3 --fix sd=1 --prior laplace(0,1)",
        "gaussian --data 1,2,6 --prior jeffreys",
        "poisson --data 4,7 --prior gamma(2,rate=1)",
        "categorical --counts a=3,b=0 --prior dirichlet(2)",
        "linear --y x --x n,y --lasso 1 --noise-sd 2",
        "logistic --y y --x x --ridge 1",
    ],
    "smooth": [
        "--counts a=3,b=0 --epsilon 1 --categories 4",
        "--counts a=3,b=1,c=1,d=2 --method simple-good-turing",
        "--counts a=3,b=1 --method witten-bell --categories 5",
        "--tradeoff --p 0.7 --n 10 --epsilon 0,1",
    ],
    "moments": [
        "--values 1,2,3 --probs 0.2,0.3,0.5 --of 2*x+3",
        "-c x,y --by g --pca",
        "--data 1,2,4 --quantiles 0.9 --median",
    ],
    "joint": ["--ask P(X=1|Y=0)", "--ask E[X*Y+2]"],
    "calc": [
        "X,Y~die(6) P(X+Y>=10|X>3)",
        "S~sum(10,die(6)) Var[2*S+1]",
        "X~normal(1,sd=2) E[X^2|X>1]",
        "X~pdf(x^2,0,1) P(X<0.5)",
        "X~poisson(2) E[1/(X+1)]",
        "P(A)=0.3 P(B|A)=0.4 P(B)=0.5 P(A|B)",
    ],
    "markov": [
        "--matrix 0.9,0.1;0.5,0.5 --start 1 --steps 3",
        "--walk 0..6 --p 0.4",
        "--pattern HTH",
        "--data 1,2,1,1 --epsilon 1",
    ],
    "classify": [
        "--label g --features x,n --predict 1,2",
        "--label y --text-column g --predict a --epsilon 1",
        "--label g --features x,n --model lda --predict 1,2",
        "examples/data/mail.csv --label kind --text-column text --test examples/data/new_mail.csv",
    ],
}

EVERY = [f"{name} {problem}" for name, problems in PROBLEMS.items() for problem in problems]


def piped(command):
    """The standard input that goes with a command."""
    return GRID if command.startswith("joint") else TABLE

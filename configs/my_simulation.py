"""A year in a shop, as an example of something to tune. my-function.yaml calls `simulate`, and
my-command.yaml runs this file as a program."""

import argparse
import random

DELIVERIES = {"post": (4, 30.0), "courier": (2, 55.0)}  # the days that it takes, and its price
STORAGE, LOST_SALE = 0.1, 4.0  # the cost of an item for a day, and of an empty shelf


def simulate(weights, seed):
    """The mean cost of a day. The seed decides the customers, and so candidates meet the same."""
    chance = random.Random(seed)
    days, price = DELIVERIES[weights["delivery"]]
    popularity = chance.uniform(4, 10)
    stock, recent_sales, cost, arrivals = weights["order_up_to"], popularity, 0.0, {}
    for day in range(365):
        stock += arrivals.pop(day, 0)
        demand = round(chance.expovariate(1 / popularity))
        cost += LOST_SALE * max(demand - stock, 0)
        stock = max(stock - demand, 0)
        cost += STORAGE * stock
        recent_sales += (demand - recent_sales) / 10
        if not arrivals and stock <= weights["reorder_at"] + weights["caution"] * recent_sales:
            arrivals[day + days] = max(weights["order_up_to"] - stock, 0)
            cost += price
    return cost / 365


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--reorder-at", type=int, default=10)
    parser.add_argument("--order-up-to", type=int, default=80)
    parser.add_argument("--caution", type=float, default=1.0)
    parser.add_argument("--delivery", choices=DELIVERIES, default="post")
    options = parser.parse_args()
    print("cost of a day:", simulate(vars(options), options.seed))

"""The guideline game in jitted code. The rules' tables reach it as data, from `engine`."""

"""Fake credentials, built at run time so that none is ever committed."""

import random
import string

BASE62 = string.ascii_letters + string.digits


def noise(length, alphabet=BASE62, seed=0):
    return "".join(random.Random(f"{seed}:{length}").choices(alphabet, k=length))


def github_token(seed=0):
    return "gh" + "p_" + noise(36, seed=seed)


def password():
    return "tulip" + "Ferry" + str(6 * 7)


def key_marker(edge):
    return f"-----{edge} RSA " + "PRIVATE KEY-----"

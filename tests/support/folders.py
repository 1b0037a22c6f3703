"""Write a folder of files, and put what it answers in a few words."""


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def told(exchange):
    return exchange.status, exchange.header("location") or exchange.body.decode()

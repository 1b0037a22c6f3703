from ccbot_py.cli.main import main

main()

from tenure_cli.main import main

main()

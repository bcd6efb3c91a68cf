from probcli.cli.main import main

main()

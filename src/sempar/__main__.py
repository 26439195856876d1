from sempar.cli import main

main()

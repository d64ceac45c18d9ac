from lookalike_loadtest.main import main

main()

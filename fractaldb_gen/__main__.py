from fractaldb_gen.cli import main

main()

from soundmark._program import main

main()

from mleak._command import main

main()

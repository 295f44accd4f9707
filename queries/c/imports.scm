(preproc_include path: (_) @import.module @import.all) @import

<Metadata>
  <Event name="JavaMonitorInflate" label="Java Monitor Inflated" category="Java Application, Locks"
         thread="true" stackTrace="true">
    <Field type="Class" name="monitorClass" label="Monitor Class" />
    <Field type="ulong" name="address" contentType="address" />
    <Field type="InflateCause" name="cause" />
  </Event>
  <Event name="DataLoss" category="Flight Recorder" startTime="false">
    <Field type="ulong" name="amount" contentType="bytes" />
    <Field type="uint" name="total" contentType="bytes" />
  </Event>
  <Event name="Keywords" startTime="false" thread="true">
    <Field type="int" name="class" />
    <Field type="boolean" name="int" />
    <Field type="Range" struct="true" name="duration" />
    <Field type="double" name="errno" />
  </Event>
  <Event name="Pause" category="GC" />
  <Type name="InflateCause">
    <Field type="string" name="cause" />
    <Constant name="MonitorEnter" />
    <Constant name="Wait" value="7" />
  </Type>
  <Type name="Range">
    <Field type="short" name="new" />
    <Field type="ubyte" name="end" />
  </Type>
</Metadata>
